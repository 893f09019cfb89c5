-- Shared inventories in schema lsm: the views that editors change, and their history.

create or replace view lsm.inventories as
select
    inventories.inventory,
    inventories.needs_review,
    count(*) filter (where records.kind = 'landslide' and not records.is_retired) as records,
    count(*) filter (
        where records.kind = 'landslide' and not records.is_retired
        and inventories.needs_review and records.review is null
    ) as awaiting_review,
    count(*) filter (where records.is_retired) as retired,
    count(*) filter (where records.kind = 'survey' and not records.is_retired) as surveys,
    max(records.changed_at) as changed_at
from lsm_core.inventories
left join lsm_core.shared_records as records on inventories.inventory = records.inventory
group by inventories.inventory;

comment on view lsm.inventories is 'Each shared inventory, with its counts.';

create or replace view lsm.inventory_vocabulary as
select
    inventory,
    field,
    term,
    null as source_value
from lsm_core.terms
union all
select
    inventory,
    field,
    term,
    source_value
from lsm_core.value_map;

comment on view lsm.inventory_vocabulary is
'The terms that each shared inventory allows, and the source values that stand for them.';

-- Writes an edit of a view to the table, with the editor's own rights. An update sets only the
-- columns that it changed, so that it cannot undo another editor's change to other columns.
create or replace function lsm_core.edit_record()
returns trigger
language plpgsql
set search_path from current
as $$
declare
    shape geometry := new.geom;
    is_reshaped boolean := true;
    seen lsm_core.revisions;
    stored lsm_core.shared_records;
begin
    if tg_op = 'DELETE' then
        update lsm_core.shared_records set is_retired = true where fid = old.ogc_fid and not is_retired;
        return case when found then old end;
    end if;
    if tg_op = 'UPDATE' then
        -- GDAL writes back every column of the feature that it read, with the revision that it read.
        select * into seen from lsm_core.revisions where fid = old.ogc_fid and revision = new.revision;
        if not found or (new.ogc_fid, new.inventory, new.id, new.review, new.changed_by)
            is distinct from (seen.fid, seen.inventory, seen.id, seen.review, seen.changed_by) then
            raise exception 'ogc_fid, inventory, id, review, revision and changed_by cannot be edited'
                using errcode = 'insufficient_privilege', hint = 'Reviewers use lsm.inventory_review.';
        end if;
        is_reshaped := ST_AsEWKB(new.geom) is distinct from ST_AsEWKB(seen.geom);
    end if;
    if is_reshaped then
        if shape is null or ST_IsEmpty(shape) then
            raise exception 'a record needs a geometry' using errcode = 'check_violation';
        elsif ST_SRID(shape) = 0 then
            raise exception 'the geometry has no SRID' using errcode = 'check_violation',
                hint = 'Give one, as in ST_Point(longitude, latitude, 4326).';
        elsif not ST_IsValid(shape, 0) then
            raise exception 'the geometry is invalid: %', ST_IsValidReason(shape)
                using errcode = 'check_violation', hint = 'Redraw it, or use ST_MakeValid.';
        end if;
        shape := lsm_core.stored_geometry(shape);
    end if;

    if tg_op = 'INSERT' then
        if new.inventory is null and (select count(*) from lsm_core.inventories) <> 1 then
            raise exception 'name the record''s inventory' using errcode = 'check_violation',
                hint = 'See lsm.inventories.';
        end if;
        new.inventory := coalesce(new.inventory, (select min(inventory) from lsm_core.inventories));
        -- A pasted or split feature brings its original's id, revision and review. They are ignored.
        insert into lsm_core.shared_records (
            inventory, kind, source_id, geom, earliest, latest, date_text, type, activity, trigger,
            event, source, reliability, accuracy_m, links, attributes
        ) values (
            new.inventory, tg_argv[0], new.source_id, shape,
            date_trunc('second', new.earliest), date_trunc('second', new.latest), new.date_text,
            lsm_core.term_for(new.inventory, 'type', new.type),
            lsm_core.term_for(new.inventory, 'activity', new.activity),
            lsm_core.term_for(new.inventory, 'trigger', new.trigger),
            nullif(new.event, ''), nullif(new.source, ''),
            lsm_core.term_for(new.inventory, 'reliability', new.reliability),
            new.accuracy_m, nullif(new.links, ''), coalesce(new.attributes, '{}')
        ) returning * into stored;
    else
        select * into stored from lsm_core.shared_records where fid = old.ogc_fid for no key update;
        if stored.is_retired then
            return null;
        end if;
        new.earliest := date_trunc('second', new.earliest);
        new.latest := date_trunc('second', new.latest);
        new.type := lsm_core.term_for(new.inventory, 'type', new.type);
        new.activity := lsm_core.term_for(new.inventory, 'activity', new.activity);
        new.trigger := lsm_core.term_for(new.inventory, 'trigger', new.trigger);
        new.reliability := lsm_core.term_for(new.inventory, 'reliability', new.reliability);
        update lsm_core.shared_records as record
        set
            geom = lsm_core.edited(seen.geom::text, shape::text, geom::text)::geometry,
            problem = case when not is_reshaped then problem end,
            source_id = lsm_core.edited(seen.source_id, new.source_id, source_id),
            earliest = lsm_core.edited(seen.earliest, new.earliest, earliest),
            latest = lsm_core.edited(seen.latest, new.latest, latest),
            date_text = lsm_core.edited(seen.date_text, new.date_text, date_text),
            type = lsm_core.edited(seen.type, new.type, type),
            activity = lsm_core.edited(seen.activity, new.activity, activity),
            trigger = lsm_core.edited(seen.trigger, new.trigger, trigger),
            event = lsm_core.edited(seen.event, nullif(new.event, ''), event),
            source = lsm_core.edited(seen.source, nullif(new.source, ''), source),
            reliability = lsm_core.edited(seen.reliability, new.reliability, reliability),
            accuracy_m = lsm_core.edited(seen.accuracy_m, new.accuracy_m, accuracy_m),
            links = lsm_core.edited(seen.links, nullif(new.links, ''), links),
            attributes = lsm_core.edited(seen.attributes, coalesce(new.attributes, '{}'), attributes)
        where fid = old.ogc_fid;
        select * into stored from lsm_core.shared_records where fid = old.ogc_fid;
    end if;
    new.ogc_fid := stored.fid;
    new.id := stored.id;
    new.review := stored.review;
    new.revision := stored.revision;
    new.changed_by := stored.changed_by;
    new.changed_at := stored.changed_at;
    return new;
end
$$;

-- A column's value after an edit. If another editor has changed it since this one read the
-- record, writing would lose their change.
create or replace function lsm_core.edited(seen anyelement, wanted anyelement, stored anyelement)
returns anyelement
language plpgsql immutable
as $$
begin
    if wanted is not distinct from seen or wanted is not distinct from stored then
        return stored;
    elsif stored is distinct from seen then
        raise exception 'another editor has just changed this value to %', stored
            using errcode = 'serialization_failure', hint = 'Look at the record, and try again.';
    end if;
    return wanted;
end
$$;

-- QGIS needs one geometry type a layer, and GDAL takes a column named ogc_fid as a view's key.
do $$
declare
    layer record;
begin
    for layer in select * from (values
        ('inventory_records', 'landslide', 'geometry', 'Landslides of any geometry type, which may come in any SRID.'),
        ('inventory_points', 'landslide', 'Point', 'Landslides that are points.'),
        ('inventory_lines', 'landslide', 'MultiLineString', 'Landslides that are lines.'),
        ('inventory_polygons', 'landslide', 'MultiPolygon', 'Landslides that are polygons.'),
        ('survey_records', 'survey', 'geometry', 'Surveys of any geometry type, which may come in any SRID.'),
        ('survey_tracks', 'survey', 'MultiLineString', 'The tracks that were surveyed, with their dates.'),
        ('survey_areas', 'survey', 'MultiPolygon', 'The areas that were surveyed, with their dates.')
    ) as layers (name, kind, shape, meaning)
    loop
        execute format(
            'create or replace view lsm.%1$I as
            select
                fid as ogc_fid, inventory, id, source_id, geom::%3$s as geom, earliest, latest,
                date_text, type, activity, trigger, event, source, accuracy_m, reliability, links,
                attributes, review, revision, changed_by, changed_at
            from lsm_core.shared_records
            where kind = %2$L and not is_retired and %4$s;

            create or replace trigger edit instead of insert or update or delete on lsm.%1$I
            for each row execute function lsm_core.edit_record(%2$L);

            comment on view lsm.%1$I is %5$L',
            layer.name,
            layer.kind,
            case layer.shape when 'geometry' then 'geometry' else format('geometry(%s, 4326)', layer.shape) end,
            case layer.shape when 'geometry' then 'true' else format('GeometryType(geom) = %L', upper(layer.shape)) end,
            'Editable. ' || layer.meaning
        );
    end loop;
end
$$;

create or replace view lsm.inventory_review as
select
    fid as ogc_fid,
    inventory,
    id,
    source_id,
    geom,
    source,
    review,
    changed_by,
    changed_at
from lsm_core.shared_records
where
    kind = 'landslide' and not is_retired
    and inventory in (
        select asking.inventory from lsm_core.inventories as asking
        where asking.needs_review
    );

comment on view lsm.inventory_review is
'The landslides of inventories that ask for review. Reviewers set review to accepted or rejected.';

create or replace view lsm.inventory_imports as
select
    import_id,
    inventory,
    file,
    sha256,
    source,
    imported_by as changed_by,
    imported_at as changed_at
from lsm_core.imports;

comment on view lsm.inventory_imports is 'Each import that changed a shared inventory.';

create or replace view lsm.inventory_history as
select
    later.inventory,
    later.id,
    later.source_id,
    later.revision,
    case
        when later.revision = 1 then 'added'
        when later.is_retired and not earlier.is_retired then 'retired'
        when earlier.is_retired and not later.is_retired then 'restored'
        when coalesce(later.review, '') <> coalesce(earlier.review, '') then 'reviewed'
        else 'changed'
    end as action,
    later.changed_by,
    later.changed_at,
    later.import_id,
    lsm_core.changed_fields(states.before, states.after) as fields,
    states.before,
    states.after
from lsm_core.revisions as later
left join lsm_core.revisions as earlier
    on later.fid = earlier.fid and later.revision - 1 = earlier.revision
cross join
    lateral (
        select
            lsm_core.content_of(earlier)  -- noqa: RF03
            || jsonb_build_object('review', earlier.review) as before,  -- noqa: RF03
            lsm_core.content_of(later) || jsonb_build_object('review', later.review) as after  -- noqa: RF03
        from (values (true)) as once
        offset 0
    ) as states;

comment on view lsm.inventory_history is 'Every change to a shared record: who, when, before, after.';

create or replace function lsm.inventory_as_of(name text, "time" timestamptz)
returns setof lsm.inventory_records
language sql stable strict
as $$
    select lsm_core.require(
        exists (select from lsm_core.inventories where inventory = name),
        format('there is no inventory %L', name)
    );
    select
        fid, inventory, id, source_id, geom, earliest, latest, date_text, type, activity, trigger,
        event, source, accuracy_m, reliability, links, attributes, review, revision, changed_by,
        changed_at
    from lsm_core.state_at(name, "time")
    where kind = 'landslide' and not is_retired
$$;

comment on function lsm.inventory_as_of is
'A shared inventory''s landslides as they were at a time, with the columns of lsm.inventory_records.';

create or replace function lsm.inventory_in_run(name text, run_id int)
returns setof lsm.inventory_records
language sql stable strict
as $$
    select
        fid, inventory, id, source_id, geom, earliest, latest, date_text, type, activity, trigger,
        event, source, accuracy_m, reliability, links, attributes, review, revision, changed_by,
        changed_at
    from lsm_core.snapshots
    cross join lateral unnest(fids, revisions) as state (fid, revision)
    inner join lsm_core.revisions using (fid, revision)
    where inventory = name and kind = 'landslide' and snapshots.key in (
        select step.value::uuid from lsm_core.study_runs as run, jsonb_each_text(run.keys) as step
        where run.run_id = inventory_in_run.run_id
    )
$$;

comment on function lsm.inventory_in_run is
'A shared inventory''s landslides exactly as a run read them, with the columns of lsm.inventory_records.';

create or replace function lsm.restore_record(id uuid, revision int default null)
returns int
language plpgsql
as $$
declare
    stored lsm_core.shared_records;
begin
    select * into stored from lsm_core.shared_records as record
    where record.id = restore_record.id for no key update;
    perform lsm_core.require(found, format('there is no record %s', id));
    -- A review changes nothing that a record says, so it is passed over.
    revision := coalesce(revision, (
        select max(earlier.revision) from lsm_core.revisions as earlier
        where earlier.fid = stored.fid and lsm_core.content_of(earlier) <> lsm_core.content_of(stored)
    ), 0);
    perform lsm_core.require(
        revision between 0 and stored.revision,
        format('record %s has revisions 1 to %s only', id, stored.revision)
    );
    return stored.revision + lsm_core.restore(array[stored.fid], array[revision]);
end
$$;

comment on function lsm.restore_record is
'Makes a revision current again, and gives the new one. By default it undoes the last change or delete.';
