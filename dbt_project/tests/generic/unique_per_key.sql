{% test unique_per_key(model, columns) %}
    select key, {{ columns | join(', ') }}, count(*) as times
    from {{ model }}
    group by key, {{ columns | join(', ') }}
    having count(*) > 1
{% endtest %}
