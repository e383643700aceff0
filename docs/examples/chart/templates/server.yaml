apiVersion: apps/v1
kind: Deployment
metadata:
  name: server
spec:
  selector:
    matchLabels: {app: server}
  template:
    metadata:
      labels: {app: server}
    spec:
      nodeSelector:
        nvidia.com/gpu.product: Tesla-T4
      containers:
        - name: model
          image: {{ .Values.server.image }}
          resources:
            limits: {nvidia.com/gpu: 1}
        - name: proxy
          image: example.com/team/proxy:1
