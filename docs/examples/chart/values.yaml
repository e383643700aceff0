server:
  image: example.com/team/server:1
trainer:
  image: example.com/team/trainer:1
