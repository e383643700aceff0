apiVersion: v2
name: speech
version: 0.1.0
