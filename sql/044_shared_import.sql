-- Merging a file into a shared inventory. Python fills two temporary tables first:
--   incoming   the file's records, and for a field file the fields that were `touched` in each
--   expected   the ids that the file should hold, and for a field file the revision exported
-- A three-way merge, field by field: a field takes the file's value only where the file differs
-- from the base, which is what the file said last, or the exported revision.

-- A date changes as a whole: the fields, and with any part of the date all of it.
create or replace function lsm_core.with_dates(fields text[])
returns text[]
language sql immutable parallel safe
as $$
    select array(
        select distinct unnest(fields || case when fields && dates then dates end) order by 1
    )
    from (values ('{earliest,latest,date_text}'::text[])) as parts (dates)
$$;

-- The fields that both sides changed, and differently. Retiring a record conflicts with any change.
create or replace function lsm_core.conflicts(in_file text[], in_database text[], unequal text[])
returns text[]
language sql immutable parallel safe
as $$
    select array(
        select field
        from unnest(in_file) as field
        where field = any(unequal) and (
            field = any(in_database)
            or 'is_retired' = any(in_database) and 'is_retired' = any(unequal)
            or field = 'is_retired' and cardinality(in_database) > 0
        )
    )
$$;

-- Leaves the temporary table `outcomes`, with a row for each record that the file changed or lacks,
-- and returns the number of records added. `ignored` are fields that the file says nothing about.
-- `prefer` settles conflicts for 'file' or 'database'; null leaves those records as they are.
create or replace function lsm_core.merge_incoming(
    into_inventory text, is_field_file boolean, ignored text[], retire_missing boolean, prefer text
)
returns bigint
language plpgsql
set search_path from current
set enable_nestloop = off
set jit = off
as $$
declare
    added bigint;
begin
    create temporary table outcomes on commit drop as
    with compared as materialized (
        select
            record.fid,
            first.revision as base_revision,
            lsm_core.content_of(incoming) as said,
            coalesce(incoming.touched, '{}') as touched,
            coalesce(kept.content, lsm_core.content_of(first)) as base
        from pg_temp.incoming
        full join pg_temp.expected using (id)
        inner join lsm_core.shared_records as record using (id)
        inner join lsm_core.revisions as first
            on (first.fid, first.revision)
                = (record.fid, coalesce(expected.revision, 1))
        left join lsm_core.import_bases as kept on kept.fid = record.fid and not is_field_file
        where record.inventory = into_inventory and not (incoming.id is null and record.is_retired)
    )
    select
        fid, base_revision, base, touched,
        coalesce(said, base || '{"is_retired": true}') as said,
        case when said is null and not retire_missing then 'missing' end as outcome,
        '{}'::text[] as fields,
        null::jsonb as merged
    from compared
    where said is null or touched <> '{}' or (
        said - ignored <> base - ignored
        and lsm_core.changed_fields(base - ignored, said - ignored) <> '{}'
    );

    perform from lsm_core.shared_records
    where fid in (select fid from pg_temp.outcomes where outcome is null)
    order by fid
    for no key update;

    with sides as materialized (
        select
            outcomes.fid, said, current,
            lsm_core.with_dates(lsm_core.changed_fields(base - ignored, said - ignored) || touched) as in_file,
            lsm_core.changed_fields(current, said) as unequal,
            -- A field file's base never moves, so a field that was changed back counts as changed.
            case when is_field_file then array(
                select unnest(lsm_core.changed_fields(base, lsm_core.content_of(later)))
                from lsm_core.revisions as later
                where later.fid = outcomes.fid and later.revision > base_revision
            ) else lsm_core.changed_fields(base, current) end as in_database
        from pg_temp.outcomes
        inner join (
            select fid, lsm_core.content_of(record) as current from lsm_core.shared_records as record
        ) as records using (fid)
        where outcome is null
    ),
    decided as materialized (
        select *, array(
            select field from unnest(in_file) as field
            where field = any(unequal) and (prefer = 'file' or field <> all(conflicts))
        ) as taken
        from (select *, lsm_core.conflicts(in_file, lsm_core.with_dates(in_database), unequal) as conflicts from sides) as s
    )
    update pg_temp.outcomes
    set
        outcome = case
            when conflicts <> '{}' and prefer is null then 'conflict'
            when taken = '{}' then 'unchanged'
            when 'is_retired' = any(taken) and (decided.said -> 'is_retired')::boolean then 'retired'
            else 'changed'
        end,
        fields = case when conflicts <> '{}' and prefer is null then conflicts else taken end,
        merged = (current - taken) || coalesce((
            select jsonb_object_agg(field, decided.said -> field) from unnest(taken || case
                when prefer = 'file' and conflicts <> '{}' then '{is_retired}'::text[] end
            ) as field
        ), '{}')
    from decided
    where decided.fid = outcomes.fid;

    update lsm_core.shared_records as record
    set (
        source_id, geom, problem, earliest, latest, date_text, type, activity, trigger, event,
        source, reliability, accuracy_m, links, is_retired, attributes
    ) = (
        select
            source_id, geom, problem, earliest, latest, date_text, type, activity, trigger, event,
            source, reliability, accuracy_m, links, is_retired,
            (
                select coalesce(jsonb_object_agg(substr(key, 12), value), '{}')
                from jsonb_each(merged) where starts_with(key, 'attributes.')
            )
        from jsonb_populate_record(null::lsm_core.shared_records, merged)
    )
    from pg_temp.outcomes
    where outcomes.fid = record.fid and outcome in ('changed', 'retired');

    insert into lsm_core.import_bases (fid, content)
    select fid, said - ignored || (base - array(
        select jsonb_object_keys(base) except select unnest(ignored)
    ))
    from pg_temp.outcomes
    where outcome not in ('conflict', 'missing') and not is_field_file
    on conflict (fid) do update set content = excluded.content;

    insert into lsm_core.shared_records (
        inventory, id, kind, source_id, geom, problem, earliest, latest, date_text, type, activity,
        trigger, event, source, reliability, accuracy_m, links, attributes, is_retired
    )
    select
        into_inventory, id, kind, source_id, geom, problem, earliest, latest, date_text, type, activity,
        trigger, event, source, reliability, accuracy_m, links, attributes, is_retired
    from pg_temp.incoming
    where not exists (
        select from lsm_core.shared_records as known
        where known.id = incoming.id and known.inventory = into_inventory
    )
    order by row_no;
    get diagnostics added = row_count;
    return added;
end
$$;
