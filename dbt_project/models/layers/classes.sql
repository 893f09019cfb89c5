{{ config(materialized='keyed') }}

with method as (
    select {{ text_setting('method') }} as name
),

-- A class that no rule names stays a class of its own.
merged as (
    select
        value as source_from,
        coalesce(rule ->> 'into', label) as label
    from {{ ref('int_source_classes') }}
),

-- A label such as "10-30 cm" gives its own range, unless a rule does.
ranges as (
    select
        value as source_from,
        label,
        case
            when rule is not null then array[rule ->> 'low', rule ->> 'high']
            else regexp_match(
                label, '^\s*(-?\d+(?:\.\d+)?)(?:(?!to)[^\d,.-])*(?:-|–|to)\s*(-?\d+(?:\.\d+)?)\D*$'
            )
        end as ends
    from {{ ref('int_source_classes') }}
),

-- The versions of a dated layer number their classes alike, by the labels of all of them.
labels as (
    select
        lsm_core.label_key(classes.label) as label_key,
        min(classes.label) as label
    from {{ source('python', 'classes') }} as classes
    where classes.key = any({{ parent_keys('version') }})
    group by lsm_core.label_key(classes.label)
),

every_version as (
    select
        label_key,
        label,
        row_number() over (order by label_key collate "C") as value
    from labels
),

breaks as (
    select
        rank,
        trim_scale(low::numeric) as low,
        trim_scale(lead(low::numeric) over (order by rank)) as high
    from
        jsonb_array_elements_text('[null]' || {{ setting('breaks') }})
        with ordinality as cut (low, rank)
),

sectors (source_from, value, label) as (
    values
    (-1e38, 0, 'flat'), (0, 1, 'N'), (22.5, 2, 'NE'), (67.5, 3, 'E'), (112.5, 4, 'SE'),
    (157.5, 5, 'S'), (202.5, 6, 'SW'), (247.5, 7, 'W'), (292.5, 8, 'NW'), (337.5, 1, 'N')
)

select
    source_from::float8 as source_from,
    dense_rank() over (order by lsm_core.label_key(label) collate "C")::real as value,
    min(label) over (partition by lsm_core.label_key(label)) as label
from merged
where (select method.name from method) = 'merge'
union all
select
    source_from,
    (ends[1]::real + ends[2]::real) / 2 as value,
    label
from ranges
where
    case
        when (select method.name from method) = 'midpoints'
            then
                lsm_core.require(ends[2] is not null, format(
                    'class %L has no range. Give one, as in midpoints = { %s = [0, 10] }.',
                    label, to_json(label)
                ))
    end
union all
select
    coalesce(low, -1e38) as source_from,
    rank as value,
    case
        when low is null then 'below ' || high
        when high is null then low || ' and above'
        else low || ' to ' || high
    end as label
from breaks
where (select method.name from method) = 'breaks'
union all
select
    source_from,
    value,
    label
from sectors
where (select method.name from method) = 'sectors'
union all
select
    own.value as source_from,
    every_version.value,
    every_version.label
from every_version
left join {{ ref('int_source_classes') }} as own on every_version.label_key = lsm_core.label_key(own.label)
