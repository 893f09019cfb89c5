with masks as (
    select
        array_agg(masks.part) as parts,
        array_agg(masks.tile_id) as tiles,
        array_agg(masks.landslide_free) as free
    from {{ ref('sample_masks') }} as masks
    where masks.key = {{ parent('sample_masks') }}
),

demands as (
    select
        array_agg(part order by demand) as parts,
        array_agg(stratum order by demand) as strata,
        array_agg(wanted order by demand) as counts
    from {{ ref('int_demands') }}
),

drawn as materialized (
    select drawn.*
    from masks
    cross join demands
    cross join {{ ref('stg_grid') }} as grid
    cross join
        lateral lsm_core.draw_absences(
            {{ setting('seed') }}::bigint, {{ setting('spacing_m') }}::float8 / grid.cell_m,
            {{ parent('strata') }}, masks.parts, masks.tiles, masks.free,
            demands.parts, demands.strata, demands.counts
        ) with ordinality as drawn (demand, tile_id, cell, rank)
),

met as materialized (
    select
        wanted.demand,
        wanted.part,
        wanted.stratum
    from {{ ref('int_demands') }} as wanted
    left join drawn on wanted.demand = drawn.demand
    group by wanted.demand, wanted.part, wanted.stratum, wanted.wanted
    having lsm_core.require(
        count(drawn.rank) >= case when {{ setting('every_cell') }}::boolean then 1 else wanted.wanted end,
        format(
            '%s absences are needed%s%s, but only %s fit. %s',
            case when {{ setting('every_cell') }}::boolean then 'some' else wanted.wanted::text end,
            ' for ' || nullif(wanted.part, ''),
            ' in the stratum with value ' || wanted.stratum,
            count(drawn.rank),
            {{ text_setting('to_loosen') }}
        )
    )
)

select
    met.part,
    met.stratum,
    drawn.tile_id,
    drawn.cell,
    drawn.rank
from met
left join drawn on met.demand = drawn.demand
-- Not "is not null", which would let the planner skip the check when nothing was drawn.
where coalesce(drawn.rank, 0) > 0
