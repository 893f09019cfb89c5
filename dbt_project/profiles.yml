# lsmdb sets these from its own connection. Other libpq settings, such as PGSSLMODE, pass through.
lsmdb:
  target: default
  outputs:
    default:
      type: postgres
      host: "{{ env_var('PGHOST') }}"
      port: "{{ env_var('PGPORT', '5432') | int }}"
      user: "{{ env_var('PGUSER') }}"
      password: "{{ env_var('DBT_ENV_SECRET_PASSWORD', '') }}"
      dbname: "{{ env_var('PGDATABASE') }}"
      schema: lsm_core
      threads: 2
