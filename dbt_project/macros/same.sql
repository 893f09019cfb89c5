{#
  A join condition on several columns, as one comparison. Given several, the planner may merge on the
  first alone, such as the inventory, and then test every pair of rows.
#}
{% macro same(left, right, columns=['inventory', 'record_no']) -%}
    {%- for side in [left, right] -%}
        row({{ side }}.{{ columns | join(', ' ~ side ~ '.') }})::text collate "C"{{ ' = ' if loop.first }}
    {%- endfor -%}
{%- endmacro %}
