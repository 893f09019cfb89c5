-- The presences that a design keeps, each with its stratum.
with by_tile as (
    select
        presences.tile_id,
        array_agg(presences.presence_no) as numbers,
        array_agg(presences.cell) as cells
    from {{ ref('presences') }} as presences
    where presences.key = {{ parent('presences') }} and presences.excluded_reason is null
    group by presences.tile_id
),

strata as (
    select stratum.*
    from by_tile
    cross join
        lateral unnest(
            by_tile.numbers, lsm_core.cell_values({{ parent('strata') }}, by_tile.tile_id, by_tile.cells)
        ) as stratum (presence_no, stratum)
)

select
    presences.presence_no,
    presences.inventory,
    presences.record_no,
    presences.part,
    presences.tile_id,
    presences.cell,
    presences.geom,
    strata.stratum
from {{ ref('presences') }} as presences
inner join strata on presences.presence_no = strata.presence_no
where presences.key = {{ parent('presences') }}
