-- Each tile draws its cells in an order that depends on the seed and the tile alone, and all tiles
-- draw in step. The first draws that land on free cells are the absences. So every free cell has
-- the same chance, and a change to the mask keeps the absences that it does not touch.
with masks as materialized (
    select
        masks.tile_id,
        masks.landslide_free << 0 as landslide_free,
        hashint4extended(masks.tile_id, {{ setting('seed') }}::bigint) as salt
    from {{ ref('masks') }} as masks
    where masks.key = {{ parent('mask') }} and bit_count(masks.landslide_free) > 0
),

demand as materialized (
    select
        (select count(*) from {{ ref('int_presences') }}) as wanted,
        (select coalesce(sum(bit_count(masks.landslide_free)), 0) from masks) as room
),

-- Enough draws that too few hits would be an eight-sigma event.
effort as materialized (
    select
        wanted,
        ceil(65536 * least((wanted + 8 * sqrt(wanted) + 40) / greatest(room, 1), 1))::int as draws
    from demand
    where
        lsm_core.require(
            wanted > 0,
            'no landslide lies where all predictors have a value. '
            || 'Check each layer''s extent, crs and nodata.'
        )
        and lsm_core.require(room >= wanted, format(
            '%s absences are needed, but only %s searched cells are free of landslides. '
            || 'Give a wider boundary or hull_buffer_m, or a finer resolution_m.',
            wanted, room
        ))
),

hits as (
    select
        masks.tile_id,
        draw.cell,
        row_number() over (
            order by draw.n, hashint4extended(draw.n + 65536, masks.salt), masks.tile_id
        ) as rank
    from masks
    cross join
        lateral (
            select
                n,
                lsm_core.shuffled_cell(n, masks.salt) as cell
            from generate_series(0, (select effort.draws from effort) - 1) as n
            offset 0
        ) as draw
    where get_bit(masks.landslide_free, draw.cell) = 1
)

select
    hits.tile_id,
    hits.cell,
    hits.rank
from effort
left join hits on effort.wanted >= hits.rank
