-- The shapes of a mask that is made of shapes. At most one branch has its parents and gives rows.
with landslides as (
    select
        landslides.*,
        -- An event or source has a hull of its own. So has each focus area.
        case {{ text_setting('by') }}
            when 'inventory' then landslides.inventory
            when 'source' then lsm_core.label_key(coalesce(records.source, landslides.inventory))
            when 'event' then lsm_core.label_key(records.event)
        end as grouping
    from {{ ref('int_model_landslides') }} as landslides
    inner join {{ ref('int_model_records') }} as records
        on {{ same('landslides', 'records') }}
    where landslides.excluded_reason is null
),

focus_areas as (
    select
        shapes.shape_no,
        shapes.geom
    from {{ source('python', 'shapes') }} as shapes
    where shapes.key = {{ parent('focus') }}
),

hulls as (
    select st_convexhull(st_collect(landslides.geom)) as geom
    from landslides
    left join focus_areas on st_intersects(focus_areas.geom, landslides.point)
    where focus_areas.shape_no is not null or {{ parent('focus') }} is null
    group by landslides.grouping, focus_areas.shape_no
),

median_length as (
    select
        percentile_cont(0.5) within group (
            order by nullif(st_maxdistance(st_convexhull(geom), st_convexhull(geom)), 0)
        ) as metres
    from landslides
),

growth as materialized (
    select
        case
            when {{ text_setting('buffer_m') }} is not null then {{ text_setting('buffer_m') }}::float8
            when
                lsm_core.require(
                    (select median_length.metres from median_length) > 0,
                    'the landslides are points, so they have no median length. Give grow_m.'
                )
                then (select median_length.metres from median_length)
        end as metres
),

shapes as (
    select
        shapes.geom,
        widths.value::float8 as width_m
    from {{ source('python', 'shapes') }} as shapes
    left join {{ source('python', 'classes') }} as classes
        on classes.key = {{ parent('shapes') }} and shapes.value = classes.value
    left join jsonb_each_text({{ setting('widths_m') }}) as widths on classes.label = widths.key
    where shapes.key = {{ parent('shapes') }} and (classes.label is null or widths.key is not null)
    union all
    select
        records.geom,
        0 as width_m
    from {{ ref('records') }} as records
    where records.key = {{ parent('surveys') }} and st_dimension(records.geom) = 2
    union all
    select
        geom,
        0 as width_m
    from landslides
    where {{ text_setting('method') }} = 'landslides'
    union all
    select
        geom,
        0 as width_m
    from hulls
    where {{ text_setting('method') }} = 'hulls'
),

grown as (
    select
        shapes.geom,
        coalesce(shapes.width_m, 0) + (select growth.metres from growth) as buffer_m
    from shapes
)

-- What has no area, or is a thin strip, would miss the cells' centres.
select
    1 as id,
    case
        when buffer_m = 0 then geom
        when st_isvalid(geom, 0) then st_buffer(geom, buffer_m)
        else st_buffer(st_makevalid(geom), buffer_m)
    end as geom,
    {{ text_setting('touched') }}::boolean or (st_dimension(geom) < 2 and buffer_m = 0) as touched
from grown
where {{ near_land('geom', 'buffer_m') }}
