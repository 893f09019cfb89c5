{{ config(materialized='keyed') }}

with landslides as materialized (
    select * from {{ ref('int_ranked_landslides') }}
),

-- Only landslides that share a square are compared, so the cost follows their number.
squares as materialized (
    select
        landslides.rank,
        landslides.inventory,
        landslides.source,
        landslides.dimension,
        (square_x::bigint << 32) + square_y as square
    from landslides
    cross join
        lateral (select greatest(4 * {{ setting('distance_m') }}::float8, 100)) as square (side)
    cross join
        lateral st_expand(landslides.geom::box2d, {{ setting('distance_m') }}::float8 / 2) as box
    cross join
        lateral generate_series(
            floor(st_xmin(box) / square.side)::int, floor(st_xmax(box) / square.side)::int
        ) as square_x
    cross join
        lateral generate_series(
            floor(st_ymin(box) / square.side)::int, floor(st_ymax(box) / square.side)::int
        ) as square_y
),

-- What one source records apart is apart, however near.
neighbours as materialized (
    select distinct
        loser.rank as loser,
        winner.rank as winner
    from squares as loser
    inner join squares as winner
        on loser.square = winner.square
    where
        loser.rank > winner.rank
        and (
            (loser.inventory, loser.source) != (winner.inventory, winner.source)
            or ({{ setting('within_source') }}::boolean and loser.dimension != winner.dimension)
        )
),

-- A reactivation has a later date, another event, or says that it is one.
pairs as (
    select
        neighbours.*,
        winner.dimension,
        st_distance(loser.geom, winner.geom) as distance_m,
        row_number() over (
            partition by neighbours.winner, loser.inventory, loser.source, loser.dimension
            order by st_distance(loser.geom, winner.geom), neighbours.loser
        ) as nearness
    from neighbours
    inner join landslides as loser on neighbours.loser = loser.rank
    inner join landslides as winner on neighbours.winner = winner.rank
    where
        greatest(loser.earliest, winner.earliest)
        <= least(loser.latest, winner.latest) + {{ setting('days') }}::float8 * interval '1 day'
        and coalesce(loser.event = winner.event, true)
        and (
            loser.is_reactivated = winner.is_reactivated
            or (isfinite(loser.earliest) and isfinite(winner.earliest))
        )
        and case
            when loser.dimension + winner.dimension < 4
                then st_dwithin(loser.geom, winner.geom, {{ setting('distance_m') }}::float8)
            else
                st_area(st_intersection(loser.geom, winner.geom))
                >= {{ setting('overlap') }}::float8
                * least(st_area(loser.geom), st_area(winner.geom))
        end
),

-- A record stands for the nearest of another source's, and a polygon also for all that it covers.
ordered as (
    select
        array_agg(loser order by loser, distance_m, winner) as losers,
        array_agg(winner order by loser, distance_m, winner) as winners
    from pairs
    where nearness = 1 or (dimension = 2 and distance_m = 0)
)

select
    loser.inventory,
    loser.record_no,
    winner.inventory as winner_inventory,
    winner.record_no as winner_record_no
from ordered
cross join lateral lsm_core.settle_duplicates(ordered.losers, ordered.winners) as settled
inner join landslides as loser on settled.loser = loser.rank
inner join landslides as winner on settled.winner = winner.rank
