{# Labels that differ only in case or spaces name one class. #}
{% macro label_key(label) -%}
    lower(btrim(regexp_replace({{ label }}, '\s+', ' ', 'g')))
{%- endmacro %}
