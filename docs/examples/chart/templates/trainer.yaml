apiVersion: batch/v1
kind: Job
metadata:
  name: trainer
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: train
          image: {{ .Values.trainer.image }}
          resources:
            limits: {nvidia.com/gpu: 1}
