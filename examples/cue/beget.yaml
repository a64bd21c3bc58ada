version: 1
values:
  backupImage: registry.example.com/platform/backup:1.2
kinds:
  Backup.example.com:
    exec:
      # The request arrives on stdin, and becomes the field `request`.
      command: [cue, export, backup.cue, "json:", "-", --path, "request:", --expression, response]
# The definition in backup.cue checks each parent.
checks:
  no-schema: "off"
