{#
  Conditions that keep layers and masks to the tiles where the DEM has data. They always hold in a
  step with the setting `beyond_land`.
#}
{% macro on_land(tile_id) -%}
    ({{ setting('beyond_land') }} is not null or {{ tile_id }} in ({{ land_tiles() }}))
{%- endmacro %}

{# Whether a shape, grown by some metres, may reach such a tile. #}
{% macro near_land(geom, metres=0) -%}
    ({{ setting('beyond_land') }} is not null or st_intersects(
        (
            select st_union(st_expand(st_envelope(lsm_core.tile_frame(grid.grid, land.tile_id)), 1))
            from ({{ land_tiles() }}) as land, {{ ref('stg_grid') }} as grid
        ),
        st_envelope(st_expand({{ geom }}, {{ metres }} + 1))
    ))
{%- endmacro %}

{% macro land_tiles() -%}
    select tile_id from {{ source('python', 'tiles') }} where key = {{ parent('dem') }}
{%- endmacro %}
