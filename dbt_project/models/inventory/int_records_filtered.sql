-- The first filter that each record fails. Records that pass all have no row.
with records as (
    select records.* from {{ ref('records') }} as records
    where records.key = {{ parent('records') }}
),

own_columns as (
    select distinct jsonb_object_keys(attributes) as name from records
),

-- A filter names one of lsmdb's fields or, if no record has that, one of the file's columns.
filters as materialized (
    select
        rule.rank,
        rule.item ->> 'text' as text,
        rule.item ->> 'op' as operator,
        rule.item -> 'value' as wanted,
        (rule.item -> 'keep_unknown')::boolean as keeps_unknown,
        lsm_core.label_key(rule.item ->> 'column') as field,
        own.name as own_column
    from jsonb_array_elements({{ setting('filter') }}) with ordinality as rule (item, rank)
    cross join
        lateral (
            select min(own_columns.name) as name from own_columns
            where lsm_core.label_key(own_columns.name) = lsm_core.label_key(rule.item ->> 'column')
        ) as own
    where
        lsm_core.require(
            own.name is not null or (rule.item -> 'is_field')::boolean,
            format(
                'there is no column %L to filter by. The records have: %s.', rule.item ->> 'column',
                (
                    select string_agg(own_columns.name, ', ' order by own_columns.name)
                    from own_columns
                )
            )
        )
),

tested as (
    select
        records.record_no,
        filters.*,
        records.attributes ->> filters.own_column as own_value,
        case filters.field
            when 'id' then records.source_id
            when 'type' then records.type
            when 'activity' then records.activity
            when 'trigger' then records.trigger
            when 'event' then records.event
            when 'source' then records.source
            when 'reliability' then records.reliability
            when 'accuracy_m' then records.accuracy_m::text
            when 'earliest' then records.earliest::text
            when 'latest' then records.latest::text
            when 'area_m2' then nullif(st_area(shapes.geom), 0)::text
            when 'length_m' then nullif(st_maxdistance(shapes.hull, shapes.hull), 0)::text
        end as field_value
    from filters
    cross join records
    inner join (
        select
            repaired.record_no,
            repaired.geom,
            st_convexhull(repaired.geom) as hull
        from {{ ref('int_records_repaired') }} as repaired
    ) as shapes on records.record_no = shapes.record_no
),

valued as (
    select
        *,
        case when count(field_value) over (partition by rank) > 0 then field_value else own_value end as value
    from tested
)

select distinct on (record_no)
    record_no,
    'fails the filter ' || text as reason
from valued
where
    exists (select 1 from filters)
    and not coalesce(lsm_core.passes(value, operator, wanted), keeps_unknown)
order by record_no, rank
