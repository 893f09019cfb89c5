{{ config(materialized='keyed') }}

with landslides as (
    select * from {{ ref('int_model_landslides') }}
),

-- No absence lies on or too near a landslide, whether the model uses it or not. A buffer's outline
-- is a polygon, not a circle, so each distance is made 1 % stricter.
shapes as (
    select
        'barred' as id,
        unnest(array[geom, point]) as geom,
        true as touched
    from landslides
    where bars_absences
    union all
    select
        'barred' as id,
        st_buffer(geom, 1.01 * {{ setting('min_distance_m') }}::float8) as geom,
        false as touched
    from landslides
    where bars_absences and {{ setting('min_distance_m') }}::float8 > 0
    union all
    select
        'near' as id,
        st_union(st_buffer(geom, 0.99 * {{ text_setting('max_distance_m') }}::float8)) as geom,
        false as touched
    from landslides
    where
        excluded_reason is null
        and {{ text_setting('max_distance_m') }} is not null
        and {{ setting('near_to') }} ? inventory
),

limits as materialized (
    {{ cell_masks('shapes') }}
),

-- One part for each of the design's masks. Without any, one part holds everything.
parts as (
    select
        parts.name as part,
        regions.tile_id,
        regions.cells
    from {{ ref('regions') }} as regions
    inner join ({{ parents('region') }}) as parts on regions.key = parts.key
    where regions.key = any({{ parent_keys('region') }})
    union all
    select
        '' as part,
        masks.tile_id,
        masks.scorable as cells
    from {{ ref('masks') }} as masks
    where masks.key = {{ parent('mask') }} and cardinality({{ parent_keys('region') }}) = 0
),

searched as materialized (
    select
        parts.part,
        parts.tile_id,
        parts.cells & masks.scorable
        & case when {{ setting('within_area') }}::boolean then masks.in_area else masks.scorable end
            as cells
    from parts
    inner join {{ ref('masks') }} as masks on parts.tile_id = masks.tile_id
    where masks.key = {{ parent('mask') }}
)

select
    searched.part,
    searched.tile_id,
    searched.cells as searched,
    searched.cells
    & (~coalesce(barred.cells, lsm_core.mask_of(null)))
    & case
        when {{ text_setting('max_distance_m') }} is null then searched.cells
        else coalesce(near.cells, lsm_core.mask_of(null))
    end as landslide_free
from searched
left join limits as barred on searched.tile_id = barred.tile_id and barred.id = 'barred'
left join limits as near on searched.tile_id = near.tile_id and near.id = 'near'
where bit_count(searched.cells) > 0
