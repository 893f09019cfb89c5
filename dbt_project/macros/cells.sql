{# The centre of a cell, as a point. The query must have stg_grid in scope, as grid. #}
{% macro cell_centre(tile_id, cell) -%}
    st_point(
        lsm_core.cell_x({{ tile_id }}, {{ cell }}, grid.west, grid.cell_m),
        lsm_core.cell_y({{ tile_id }}, {{ cell }}, grid.north, grid.cell_m),
        grid.srid
    )
{%- endmacro %}

{# One row with the col and line of the cell that holds a point. #}
{% macro cell_of(point) -%}
    select
        lsm_core.cell_index(st_x({{ point }}) - grid.west, grid.cell_m) as col,
        lsm_core.cell_index(grid.north - st_y({{ point }}), grid.cell_m) as line
{%- endmacro %}
