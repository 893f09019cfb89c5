{#
  Inserts the model's rows into the table of its name, for each wanted key of its stage whose
  parents exist. Each key is one transaction. Nothing is ever dropped or rebuilt, so views on the
  table survive, and --full-refresh has nothing to do.
#}
{% materialization keyed, adapter='postgres' %}
  {% do run_query(lsmdb.same_version()) %}
  {% if pre_hooks %}
    {{ run_hooks(pre_hooks) }}
    {% do adapter.commit() %}
  {% endif %}

  {# A key may be the parent of another of its stage, so look again after each round. #}
  {% set tried = [] %}
  {% for _ in range(100) %}
    {% set keys = run_query(ready_keys(model.name)).columns[0].values() | reject('in', tried) | list %}
    {% if not keys %}{% break %}{% endif %}
    {% for key in keys %}
      {% call statement('build') %}
        select lsm_core.build(study, key, $model${{ sql }}$model$)
        from ({{ ready_keys(model.name) }} and key = '{{ key }}') as ready
      {% endcall %}
      {% do adapter.commit() %}
      {% do tried.append(key) %}
    {% endfor %}
  {% endfor %}

  {{ run_hooks(post_hooks) }}
  {% call noop_statement('main', message=(tried | length) ~ ' keys') %}{{ sql }}{% endcall %}
  {% if post_hooks %}{% do adapter.commit() %}{% endif %}
  {{ return({'relations': [this.incorporate(type='table')]}) }}
{% endmaterialization %}

{% macro ready_keys(stage) %}
  select distinct key::text as key_text, key, study
  from lsm_core.plan
  where stage = '{{ stage }}' and state in ('ready', 'failed')
{% endmacro %}

{% macro same_version() %}
  {% set own = var('lsmdb_version') %}
  select lsm_core.require(
    version = '{{ own }}',
    'The database is of lsmdb ' || version || ', and this project of {{ own }}. Upgrade the older.'
  ) from lsm_core.installation
{% endmacro %}
