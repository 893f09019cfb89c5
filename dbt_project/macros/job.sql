{# One row: the settings of the key being made, and its parents as role -> key. #}
{% macro job() -%}
    select settings, parents from lsm_core.products where key = current_setting('lsmdb.key')::uuid
{%- endmacro %}

{# The key of the parent in a role, or null. It is read once, so that indexes serve it. #}
{% macro parent(role) -%}
    (select (job.parents ->> '{{ role }}')::uuid from ({{ job() }}) as job)
{%- endmacro %}

{# Rows of name and key, for the parents whose roles are 'group:name'. #}
{% macro parents(group) -%}
    select substr(parent.key, length('{{ group }}:') + 1) as name, parent.value::uuid as key
    from ({{ job() }}) as job, jsonb_each_text(job.parents) as parent
    where starts_with(parent.key, '{{ group }}:')
{%- endmacro %}

{# The keys of those parents, as an array. #}
{% macro parent_keys(group) -%}
    array(select parents.key from ({{ parents(group) }}) as parents)
{%- endmacro %}

{# A setting, as jsonb. Jinja sees its name only, never its value. #}
{% macro setting(name) -%}
    (select job.settings -> '{{ name }}' from ({{ job() }}) as job)
{%- endmacro %}

{# A setting as text, or null. #}
{% macro text_setting(name) -%}
    (select job.settings ->> '{{ name }}' from ({{ job() }}) as job)
{%- endmacro %}
