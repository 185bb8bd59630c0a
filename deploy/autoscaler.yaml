apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: wingmirror
spec:
  fleetName: wingmirror
  policy:
    type: Buffer
    buffer:
      # Cities that stand ready, beside those that are being played in.
      bufferSize: 2
      minReplicas: 2
      maxReplicas: 100
  sync:
    type: FixedInterval
    fixedInterval:
      seconds: 10
