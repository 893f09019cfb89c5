-- Shared inventories: the checks on every change, and the history that it leaves. These triggers
-- sit on the table, so they hold for edits, imports and reverts alike.

-- What a record says, as one flat object. Takes a row of shared_records, revisions or an import.
create or replace function lsm_core.content_of(r anyelement)
returns jsonb
language plpgsql stable strict parallel safe
set search_path from current
as $$
begin
    return jsonb_strip_nulls(jsonb_build_object(
        'geom', ST_AsEWKT(r.geom, 20), 'problem', r.problem, 'source_id', r.source_id,
        'earliest', r.earliest, 'latest', r.latest, 'date_text', r.date_text,
        'type', r.type, 'activity', r.activity, 'trigger', r.trigger, 'event', r.event,
        'source', r.source, 'reliability', r.reliability, 'accuracy_m', r.accuracy_m,
        'links', r.links, 'is_retired', r.is_retired
    )) || coalesce(
        (select jsonb_object_agg('attributes.' || key, value) from jsonb_each(r.attributes)), '{}'
    );
end
$$;

create or replace function lsm_core.changed_fields(before jsonb, after jsonb)
returns text[]
language sql immutable parallel safe
as $$
    select array(
        select field
        from jsonb_object_keys(coalesce(before, '{}') || coalesce(after, '{}')) as field
        where coalesce(before -> field, 'null') <> coalesce(after -> field, 'null')
        order by field collate "C"
    )
$$;

-- Lines and polygons are stored as multi-geometries, so that each has one form.
create or replace function lsm_core.stored_geometry(shape geometry)
returns geometry
language plpgsql immutable strict parallel safe
set search_path from current
as $$
begin
    shape := ST_Transform(ST_Force2D(ST_CurveToLine(shape)), 4326);
    return case
        when ST_Dimension(shape) > 0 then ST_Multi(shape)
        when ST_NumGeometries(shape) = 1 then ST_GeometryN(shape, 1)
        else shape
    end;
end
$$;

-- An update that changes nothing leaves no revision.
create or replace function lsm_core.stamp_revision()
returns trigger
language plpgsql
set search_path from current
as $$
begin
    if new *= old then
        return null;
    end if;
    new.revision := old.revision + 1;
    new.changed_by := session_user;
    new.changed_at := greatest(statement_timestamp(), old.changed_at);
    return new;
end
$$;

-- Runs with its owner's rights: that is the only way into the history.
create or replace function lsm_core.check_and_log()
returns trigger
language plpgsql security definer
set search_path from current
as $$
declare
    fault text;
begin
    select format('record %s: %s', coalesce(source_id, id::text), cause) into fault
    from changed, lateral (select case
        when kind not in ('landslide', 'survey') then 'its kind is neither landslide nor survey'
        when geom is null and problem is null then 'it has no geometry'
        when not (ST_XMin(geom) >= -180 and ST_XMax(geom) <= 360
            and ST_YMin(geom) >= -90 and ST_YMax(geom) <= 90)
            then 'its coordinates are no longitude and latitude. Give the SRID that they are in'
        when ST_NPoints(geom) > 10000000 then 'it has over 10 million vertices. Simplify it'
        when earliest > latest then 'earliest is after latest'
        when earliest > now() + interval '1 day' then 'earliest is in the future'
        when least(earliest, latest) < '0001-01-01' or latest >= '10000-01-01'
            then 'a date is out of range. Leave an open end empty'
        when not (accuracy_m >= 0 and accuracy_m < 'infinity') then 'accuracy_m is no distance'
        when jsonb_typeof(attributes) <> 'object' then 'attributes is no JSON object'
        when review not in ('accepted', 'rejected') then 'review is neither accepted nor rejected'
    end) as checked (cause)
    where cause is not null
    limit 1;

    if fault is null then
        select case
            when field is null then format('there is no inventory %L', inventory)
            else format('%s %L is not in the vocabulary, which has: %s', field, term, (
                select string_agg(known.term, ', ' order by known.term) from lsm_core.terms as known
                where (known.inventory, known.field) = (unknown.inventory, unknown.field)
            ))
        end into fault
        from (
            select used.inventory, value.field, value.term
            from
                (select distinct inventory, type, activity, trigger, reliability from changed) as used,
                lateral (values
                    ('type', type), ('activity', activity), ('trigger', trigger),
                    ('reliability', reliability), (null, '')
                ) as value (field, term)
            where value.term is not null
            except select inventory, field, term from lsm_core.terms
            except select inventory, null, '' from lsm_core.inventories
        ) as unknown
        order by field nulls first
        limit 1;
    end if;
    if fault is not null then
        raise exception '%.', fault using errcode = 'check_violation';
    end if;

    -- The two tables have the same columns in the same order, and the history has one more.
    insert into lsm_core.revisions
    select changed.*, (
        select max(import_id) from lsm_core.imports
        where imported_by = session_user and imported_at >= transaction_timestamp()
            and import_id::text = current_setting('lsmdb.import_id', true)
    )
    from changed;
    return null;
end
$$;

revoke execute on function lsm_core.check_and_log from public;

create or replace function lsm_core.refuse_loss()
returns trigger
language plpgsql
as $$
begin
    raise exception '% on % would lose history', tg_op, tg_table_name
        using errcode = 'insufficient_privilege', hint = 'Edit the views in schema lsm.';
end
$$;

create or replace trigger stamp before update on lsm_core.shared_records
for each row execute function lsm_core.stamp_revision();

create or replace trigger log_inserts after insert on lsm_core.shared_records
referencing new table as changed
for each statement execute function lsm_core.check_and_log();

create or replace trigger log_updates after update on lsm_core.shared_records
referencing new table as changed
for each statement execute function lsm_core.check_and_log();

create or replace trigger keep before delete or truncate on lsm_core.shared_records
for each statement execute function lsm_core.refuse_loss();

create or replace trigger keep before update or delete or truncate on lsm_core.revisions
for each statement execute function lsm_core.refuse_loss();

-- Each record's revision at a moment, retired ones too.
create or replace function lsm_core.state_at(of_inventory text, moment timestamptz)
returns setof lsm_core.revisions
language sql stable parallel safe
as $$
    select distinct on (fid) *
    from lsm_core.revisions
    where inventory = of_inventory and changed_at <= moment
    order by fid, revision desc
$$;

-- Makes earlier revisions current again, as new revisions, and counts the records that changed.
-- Revision 0 is the time before a record was added, so it retires the record. Reviews stay.
create or replace function lsm_core.restore(fids bigint[], revisions int[])
returns bigint
language sql
as $$
    with restored as (
        update lsm_core.shared_records as record
        set (
            source_id, geom, problem, earliest, latest, date_text, type, activity, trigger, event,
            source, reliability, accuracy_m, links, attributes, is_retired
        ) = (
            select
                source_id, geom, problem, earliest, latest, date_text, type, activity, trigger, event,
                source, reliability, accuracy_m, links, attributes, is_retired or wanted.revision = 0
            from lsm_core.revisions as old
            where old.fid = record.fid
                and old.revision = coalesce(nullif(wanted.revision, 0), record.revision)
        )
        from unnest(fids, revisions) as wanted (fid, revision)
        where record.fid = wanted.fid
        returning 1
    )
    select count(*) from restored
$$;

-- The vocabulary's term for a value as typed or as in a file; else the value, for the check to name.
create or replace function lsm_core.term_for(of_inventory text, of_field text, typed text)
returns text
language sql stable strict parallel safe
as $$
    select term from (
        select 1, term from lsm_core.terms
        where (inventory, field) = (of_inventory, of_field) and term = typed
        union all
        select 2, term from lsm_core.value_map
        where (inventory, field, source_value) = (of_inventory, of_field, lsm_core.label_key(typed))
        union all
        select 3, term from lsm_core.terms
        where (inventory, field) = (of_inventory, of_field)
            and lsm_core.label_key(term) = lsm_core.label_key(typed)
        union all
        select 4, nullif(btrim(typed), '')
    ) as candidates (rank, term)
    order by rank, term
    limit 1
$$;

-- How an inventory differs between two moments: a row for each record added or retired, and for
-- each field changed.
create or replace function lsm_core.difference(of_inventory text, since timestamptz, until timestamptz)
returns table (action text, id uuid, source_id text, field text, before text, after text)
language sql stable
as $$
    with compared as (
        select
            fid,
            coalesce(new.id, old.id) as id,
            coalesce(new.source_id, old.source_id) as source_id,
            case when not old.is_retired
                then lsm_core.content_of(old) || jsonb_build_object('review', old.review)
            end as before,
            case when not new.is_retired
                then lsm_core.content_of(new) || jsonb_build_object('review', new.review)
            end as after
        from lsm_core.state_at(of_inventory, since) as old
        full join lsm_core.state_at(of_inventory, until) as new using (fid)
        where old.revision is distinct from new.revision
    )
    select
        case when before is null then 'added' when after is null then 'retired' else 'changed' end,
        id, source_id, field, before ->> field, after ->> field
    from compared, unnest(case
        when num_nulls(before, after) = 1 then '{null}' else lsm_core.changed_fields(before, after)
    end) as field
    order by fid, field
$$;
