-- How many absences each part and stratum wants: in proportion to its presences, with a total count
-- shared out by largest remainder.
with strata as (
    select
        part,
        stratum,
        count(*) as presences,
        count(*) * coalesce(
            {{ text_setting('count') }}::numeric / sum(count(*)) over (), {{ setting('ratio') }}::numeric
        ) as share
    from {{ ref('int_presences') }}
    group by part, stratum
)

select
    part,
    stratum,
    row_number() over (order by part collate "C", stratum)::int as demand,
    case
        when {{ setting('every_cell') }}::boolean then 2e9
        when {{ text_setting('count') }} is null then round(share)
        when
            row_number() over (order by share - floor(share) desc, part collate "C", stratum asc)
            <= {{ text_setting('count') }}::numeric - sum(floor(share)) over ()
            then floor(share) + 1
        else floor(share)
    end::int as wanted
from strata
