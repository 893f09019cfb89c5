-- One row: the values of the job's layer that make up its mask. Null for a range.
with presences as (
    select
        tile_id,
        array_agg(cell) as cells
    from {{ ref('int_model_landslides') }}
    where excluded_reason is null
    group by tile_id
),

struck as (
    select distinct unnest(lsm_core.cell_values({{ parent('layer') }}, tile_id, cells)) as value
    from presences
),

chosen as (
    select value from {{ ref('int_source_classes') }}
    where rule is not null
    union
    select value from struck
    union
    select neighbours.neighbour
    from {{ source('python', 'neighbours') }} as neighbours
    inner join struck on neighbours.watershed = struck.value::int
    where neighbours.key = {{ parent('neighbours') }}
)

select
    case
        when {{ text_setting('method') }} != 'range' then coalesce(array_agg(value order by value), '{}')
    end as among
from chosen
where value is not null
