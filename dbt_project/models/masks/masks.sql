{{ config(materialized='keyed') }}

with area as (
    select
        1 as id,
        areas.geom
    from {{ ref('searched_areas') }} as areas
    where areas.key = {{ parent('area') }}
),

in_area as (
    select
        runs.tile_id,
        range_agg(int4range(runs.first_cell, runs.last_cell + 1)) as cells
    from ({{ cell_runs('area') }}) as runs
    group by runs.tile_id
),

-- No absence lies on a landslide, whether the model uses it or not.
landslides as (
    select
        1 as id,
        unnest(array[geom, point]) as geom
    from {{ ref('int_model_landslides') }}
    where bars_absences
),

on_landslides as (
    select
        runs.tile_id,
        range_agg(int4range(runs.first_cell, runs.last_cell + 1)) as cells
    from ({{ cell_runs('landslides', touched=true) }}) as runs
    group by runs.tile_id
),

-- Terrain factors have a value wherever the DEM has, so only other layers are parents.
has_layers as (
    select
        tiles.tile_id,
        bit_and(lsm_core.cells_with_value(tiles.rast)) as cells
    from {{ ref('tiles') }} as tiles
    where tiles.key = any({{ parent_keys('layer') }})
    group by tiles.tile_id
    having count(*) = (select count(distinct layers.key) from ({{ parents('layer') }}) as layers)
),

parts as materialized (
    select
        dem.tile_id,
        lsm_core.cells_with_value(dem.rast) as has_elevation,
        lsm_core.mask_of(in_area.cells) as in_area,
        lsm_core.mask_of(on_landslides.cells) as on_landslides,
        case
            when cardinality({{ parent_keys('layer') }}) = 0 then ~lsm_core.mask_of(null)
            else coalesce(has_layers.cells, lsm_core.mask_of(null))
        end as has_layers
    from {{ ref('tiles') }} as dem
    left join in_area on dem.tile_id = in_area.tile_id
    left join on_landslides on dem.tile_id = on_landslides.tile_id
    left join has_layers on dem.tile_id = has_layers.tile_id
    where dem.key = {{ parent('dem') }}
),

masks as (
    select
        tile_id,
        case
            when {{ setting('map_searched_only') }}::boolean then has_elevation & in_area
            else has_elevation
        end as to_map,
        has_elevation & in_area & has_layers as searched,
        has_elevation & in_area & has_layers & (~on_landslides) as landslide_free
    from parts
)

select * from masks
where bit_count(to_map) > 0
