# Toolwatch on a Citus coordinator with two worker nodes. See docs/scaling.md.
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" >> .env
#   docker compose -f docker-compose.citus.yml up
name: toolwatch-citus

x-password: &password ${POSTGRES_PASSWORD:?put a password for the database in .env}

x-toolwatch: &toolwatch
  build: .
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    TOOLWATCH_DATABASE_URL: postgresql://toolwatch@coordinator/toolwatch
    PGPASSWORD: *password

x-citus: &citus
  image: citusdata/citus:13.2.0
  networks: [cluster]
  environment:
    POSTGRES_USER: toolwatch
    POSTGRES_PASSWORD: *password
    PGUSER: toolwatch
    PGPASSWORD: *password # the nodes sign in to each other with it

x-node: &node
  <<: *citus
  restart: unless-stopped
  stop_grace_period: 1m
  shm_size: 256mb
  command:
    - postgres
    - --citus.enable_statistics_collection=off
    - --max_connections=300
    - --shared_buffers=512MB
    - --work_mem=16MB
    - --random_page_cost=1.1
    - --jit=off
    - --checkpoint_timeout=15min
    - --autovacuum_naptime=10s
    - --autovacuum_vacuum_cost_limit=2000
    # Errors and statements can quote what users typed.
    - --log_min_messages=log
    - --log_min_error_statement=panic
    - --log_error_verbosity=terse
  healthcheck:
    # Over TCP, because the temporary server of the first start listens only on a socket.
    test: [CMD, pg_isready, --host=127.0.0.1]
    interval: 2s
    start_period: 2m

services:
  toolwatch:
    <<: *toolwatch
    restart: unless-stopped
    stop_grace_period: 15s
    networks: [default, cluster]
    ports:
      - "127.0.0.1:8050:8050"
      - "127.0.0.1:4317:4317"
      - "127.0.0.1:4318:4318"
    depends_on:
      distribute:
        condition: service_completed_successfully
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8050/readyz')"]
      interval: 10s
      start_period: 30s

  # This and the next run at every start, and change something only at the first.
  distribute:
    <<: *toolwatch
    command: [db, distribute]
    networks: [cluster]
    depends_on:
      add-nodes:
        condition: service_completed_successfully

  add-nodes:
    <<: *citus
    entrypoint: [psql, --host=coordinator, --set=ON_ERROR_STOP=1]
    command:
      - --command=select citus_set_coordinator_host('coordinator', 5432)
      - --command=select citus_add_node('node-1', 5432), citus_add_node('node-2', 5432)
    healthcheck:
      disable: true
    depends_on:
      coordinator: &healthy
        condition: service_healthy
      node-1: *healthy
      node-2: *healthy

  coordinator:
    <<: *node
    volumes: ["coordinator:/var/lib/postgresql/data"]

  node-1:
    <<: *node
    volumes: ["node-1:/var/lib/postgresql/data"]

  node-2:
    <<: *node
    volumes: ["node-2:/var/lib/postgresql/data"]

networks:
  cluster:
    internal: true # the databases publish no port and reach nothing outside

volumes:
  coordinator:
  node-1:
  node-2:
