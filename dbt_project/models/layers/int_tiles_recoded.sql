with rules as materialized (
    select
        array_agg(classes.source_from::real order by classes.source_from) as source_from,
        array_agg(classes.value order by classes.source_from) as new_values
    from {{ ref('classes') }} as classes
    where classes.key = {{ parent('classes') }} and classes.source_from is not null
)

select
    tiles.tile_id,
    lsm_core.recode(tiles.rast, rules.source_from, rules.new_values) as rast
from {{ source('python', 'tiles') }} as tiles
cross join rules
where tiles.key = {{ parent('source') }}
