# Start with `docker compose up`. The first run prints a link that makes the first admin, and a token for exporters.
# Put further TOOLWATCH_* settings in a file named .env beside this one.
name: toolwatch

services:
  toolwatch:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 15s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    env_file:
      - path: .env
        required: false
    environment:
      TOOLWATCH_DATABASE_URL: postgresql://toolwatch@/toolwatch?host=/var/run/postgresql
    ports:
      - "127.0.0.1:8050:8050"
      - "127.0.0.1:4317:4317"
      - "127.0.0.1:4318:4318"
    volumes:
      - socket:/var/run/postgresql
    depends_on:
      postgres:
        condition: service_healthy
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8050/readyz')"]
      interval: 10s
      start_period: 30s

  # It has no network, only the socket that it shares with Toolwatch, so it needs no password.
  postgres:
    image: postgres:18
    network_mode: none
    restart: unless-stopped
    stop_grace_period: 1m
    shm_size: 256mb
    command:
      - postgres
      - --listen_addresses=
      - --max_connections=300
      - --shared_buffers=512MB
      - --work_mem=16MB
      - --random_page_cost=1.1
      - --checkpoint_timeout=15min
      - --autovacuum_naptime=10s
      - --autovacuum_vacuum_cost_limit=2000
      # Errors and statements can quote what users typed.
      - --log_min_messages=log
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    environment:
      POSTGRES_USER: toolwatch
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - database:/var/lib/postgresql
      - socket:/var/run/postgresql
    healthcheck:
      # The image's first start runs a temporary server on the same socket. Only the real one is process 1.
      test: [CMD-SHELL, 'test "$$(head -n 1 "$$PGDATA/postmaster.pid")" = 1 && pg_isready -U toolwatch']
      interval: 2s
      start_period: 2m

volumes:
  database:
  socket:
