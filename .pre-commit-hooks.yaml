# Deleting a file can break a claim too, so each hook runs on every commit.
- id: stillholds
  name: stillholds
  description: Stops a commit while a claim is stale. Never touches the network.
  entry: stillholds check --include-uncommitted --no-write --offline
  language: node
  pass_filenames: false
  always_run: true

- id: stillholds-online
  name: stillholds (online)
  description: As stillholds, and reads the URLs that claims rest on.
  entry: stillholds check --include-uncommitted --no-write
  language: node
  pass_filenames: false
  always_run: true

- id: stillholds-strict
  name: stillholds (strict)
  description: As stillholds-online, and also stops a commit when a claim cannot be checked.
  entry: stillholds check --include-uncommitted --no-write --strict
  language: node
  pass_filenames: false
  always_run: true
