name: passerby

x-passerby: &passerby
  # No `image`: Compose builds services at once, and builds that share a tag collide. They still share their layers.
  build: { context: .., dockerfile: docker/Dockerfile, target: cpu }
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    DATABASE_URL: postgres://passerby:${POSTGRES_PASSWORD:?Set it in docker/.env}@postgres/passerby
    REDIS_URL: redis://redis
    PASSERBY_SECRET_KEY: ${PASSERBY_SECRET_KEY:?Set it in docker/.env}
    PASSERBY_PUBLIC_URL: ${PASSERBY_PUBLIC_URL:-}
    PASSERBY_SMTP_URL: ${PASSERBY_SMTP_URL:-}
    PASSERBY_MAIL_FROM: ${PASSERBY_MAIL_FROM:-}
    PASSERBY_VERBOSE: "1"
  volumes:
    - media:/data/home/media
    - cache:/data/cache
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-checks: &checks
  interval: 15s
  timeout: 5s
  start_period: 10m

services:
  web:
    <<: *passerby
    command: [up, --only, web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]

  network:
    <<: *passerby
    command: [up, --only, network]
    healthcheck:
      <<: *checks
      test: [CMD-SHELL, 'find "$$PASSERBY_HOME/network.alive" -mmin -1 | grep -q .']

  light:
    <<: *passerby
    command: [up, --only, light, export]
    healthcheck:
      <<: *checks
      test: [CMD-SHELL, 'find "$$PASSERBY_HOME/light.alive" -mmin -1 | grep -q .']

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    shm_size: 1gb
    command: [postgres, -c, max_connections=200, -c, shared_buffers=512MB]
    environment:
      POSTGRES_USER: passerby
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in docker/.env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, passerby]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  cache:
  media:
  postgres:
