version: 1

# The release that your clusters run, from 1.33 on. Charts see it too. An environment can have its own.
kubernetes: "1.37"

# Each is what Flux applies from that folder. beget writes nothing for it.
environments:
