-- The span of time in which each absence is dated: the storm of a presence of its stratum, so that each
-- storm gets absences in proportion to its landslides, or else the whole period.
with storms as materialized (
    select * from {{ ref('int_storms') }}
),

absences as materialized (
    select
        samples.sample_id,
        samples.geom,
        samples.part,
        coalesce(samples.stratum, 'NaN') as stratum,
        hashint4extended(samples.cell, samples.tile_id + {{ setting('seed') }}::bigint) as lot
    from {{ ref('samples') }} as samples
    where samples.key = {{ parent('samples') }} and not samples.is_landslide
),

shares as (
    select
        storms.*,
        row_number()
            over (partition by storms.part, storms.stratum order by storms.lot, storms.sample_id)
            as rank,
        count(*) over (partition by storms.part, storms.stratum) as presences,
        sizes.absences
    from storms
    inner join (
        select
            absences.part,
            absences.stratum,
            count(*) as absences
        from absences
        group by absences.part, absences.stratum
    ) as sizes on {{ same('storms', 'sizes', ['part', 'stratum']) }}
),

-- The presences offer as many places as there are absences. In the order of their lots, places step
-- up and absences down, and the two are paired like brackets. So one more landslide moves few pairs.
steps as (
    select
        shares.part,
        shares.stratum,
        shares.sample_id,
        hashint4extended(place, shares.lot) as lot,
        1 as step
    from shares
    cross join
        lateral generate_series(
            1, (
                shares.rank * shares.absences / shares.presences
                - (shares.rank - 1) * shares.absences / shares.presences
            )::int
        ) as place
    union all
    select
        part,
        stratum,
        sample_id,
        lot,
        -1 as step
    from absences
),

levels as (
    select
        *,
        sum(step) over (partition by part, stratum order by lot, sample_id) - greatest(step, 0) as level
    from steps
),

turns as (
    select
        *,
        row_number() over (partition by part, stratum, level, step order by lot, sample_id) as turn
    from levels
),

pairs as (
    select
        min(sample_id) filter (where step = 1) as presence_id,
        min(sample_id) filter (where step = -1) as absence_id
    from turns
    group by part, stratum, level, turn
)

select
    absences.sample_id,
    absences.geom,
    absences.lot,
    case
        when {{ text_setting('dates') }} in ('event', 'whole_event') then storms.first_moment
        else (select min(every.first_moment) from storms as every)
    end as first_moment,
    case
        when {{ text_setting('dates') }} in ('event', 'whole_event') then storms.last_moment
        else (select max(every.last_moment) from storms as every)
    end as last_moment
from pairs
inner join absences on pairs.absence_id = absences.sample_id
inner join storms on pairs.presence_id = storms.sample_id
