# Team mode on one host. docs/compose.md says how to start it, and what the workers' sandbox trusts.
name: patchmill

x-patchmill: &patchmill
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  env_file:
    - path: patchmill.env
      required: false
  environment:
    DATABASE_URL: postgres://patchmill:${POSTGRES_PASSWORD:?see docs/compose.md}@postgres/patchmill
    REDIS_URL: redis://:${REDIS_PASSWORD:?see docs/compose.md}@redis:6379/0
    PATCHMILL_SECRET_KEY: ${PATCHMILL_SECRET_KEY:?see docs/compose.md}
    PATCHMILL_URL: ${PATCHMILL_URL:-http://localhost:${PATCHMILL_PORT:-8000}}
    PATCHMILL_TRUSTED_PROXY: ${PATCHMILL_TRUSTED_PROXY:-}
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  web:
    <<: *patchmill
    command: [patchmill, serve, --no-worker, --host, 0.0.0.0]
    security_opt: [no-new-privileges:true]
    ports: ["127.0.0.1:${PATCHMILL_PORT:-8000}:8000"]
    networks: [front]
    volumes: [web:/data]
    healthcheck:
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
      interval: 15s
      timeout: 10s
      start_period: 2m

  # Every worker runs Celery beat on a thread, so beat has no service of its own.
  worker:
    <<: *patchmill
    command: [patchmill, worker]
    # bubblewrap needs these three to make namespaces and to mount /proc.
    security_opt: [no-new-privileges:true, seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    networks: [work]
    # With no name, each worker gets its own. It holds only caches.
    volumes: [/data]
    stop_grace_period: 1m
    healthcheck:
      test: [CMD, patchmill, worker, --check]
      interval: 1m
      timeout: 30s
      start_period: 2m

  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: patchmill
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/compose.md}
    networks: [front, work]
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, since the server that sets up a new database answers on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, patchmill]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7
    user: redis
    restart: unless-stopped
    command: [sh, -c, 'exec redis-server --appendonly yes --requirepass "$$REDISCLI_AUTH"']
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see docs/compose.md}
    networks: [front, work]
    volumes: [redis:/data]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 30s

# Two, so that a repository's install scripts are not on the network of the web process.
networks:
  front:
  work:

volumes:
  web:
  postgres:
  redis:
