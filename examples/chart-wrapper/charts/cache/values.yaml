image: registry.example.com/cache:8
maxBytes: 1024
