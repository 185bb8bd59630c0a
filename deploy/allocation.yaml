# Finds a city for one player: one that is being played in and has room, or else a fresh one.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  scheduling: Packed
  selectors:
    - matchLabels:
        agones.dev/fleet: wingmirror
      gameServerState: Allocated
      lists:
        players:
          minAvailable: 1
    - matchLabels:
        agones.dev/fleet: wingmirror
      gameServerState: Ready
