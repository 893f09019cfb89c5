-- The ledger: which products are wanted, which exist, and how one is claimed or dropped.

-- The one place where keys are computed. Parents come out as role -> key. The study's name is
-- part of every key, so studies share no product and cannot touch each other's.
create or replace function lsm_core.plan_of(of_study text)
returns table (step text, "position" int, stage text, key uuid, settings jsonb, parents jsonb)
language plpgsql stable rows 50
as $$
declare
    keys jsonb := '{}';
    version int;
    parent_steps jsonb;
begin
    for step, "position", stage, version, settings, parent_steps in
        select s.step, s.position, s.stage, v.version, s.settings, s.parents
        from lsm_core.steps as s
        left join lsm_core.stages as v on v.stage = s.stage
        where s.study = of_study
        order by s.position
    loop
        select coalesce(jsonb_object_agg(p.role, keys -> p.name), '{}') into parents
        from jsonb_each_text(parent_steps) as p (role, name);
        key := left(encode(sha256(convert_to(
            jsonb_build_array(of_study, stage, version, settings, parents)::text, 'UTF8'
        )), 'hex'), 32);
        keys := keys || jsonb_build_object(step, key);
        return next;
    end loop;
end
$$;

-- Every wanted key, and its state: done, failed, ready, or waiting for a parent.
create or replace view lsm_core.plan as
select
    studies.study,
    wanted.step,
    wanted.position,
    wanted.stage,
    stages.runner,
    wanted.key,
    wanted.settings,
    wanted.parents,
    product.error,
    product.is_input_error,
    case
        when product.error is not null then 'failed'
        when product.key is not null then 'done'
        when exists (
            select 1
            from jsonb_each_text(wanted.parents) as parent
            where not exists (
                select 1
                from lsm_core.products as made
                where made.key = parent.value::uuid and made.error is null
            )
        ) then 'waiting'
        else 'ready'
    end as state
from lsm_core.studies
cross join lateral lsm_core.plan_of(studies.study) as wanted
inner join lsm_core.stages on wanted.stage = stages.stage
left join lsm_core.products as product on wanted.key = product.key;

-- True if this transaction is to make the key. A rival waits here until the transaction ends, and
-- then gets false. A failed key may be claimed again. The lock on the parents keeps clean-up from
-- taking them away midway, which would leave an empty product under a valid key.
create or replace function lsm_core.claim(of_study text, wanted uuid)
returns boolean
language plpgsql
as $$
declare
    job record;
begin
    select * into job from lsm_core.plan_of(of_study) where key = wanted limit 1;
    if not found then
        return false;
    end if;
    if exists (
        select value::uuid from jsonb_each_text(job.parents)
        except
        select key from (
            select key from lsm_core.products
            where key = any(array(select value::uuid from jsonb_each_text(job.parents)))
                and error is null
            for key share
        ) as held
    ) then
        return false;
    end if;
    insert into lsm_core.products as product (key, study, stage, settings, parents)
    values (wanted, of_study, job.stage, job.settings, job.parents)
    on conflict (key) do update set error = null, is_input_error = null, created_at = now()
    where product.error is not null;
    return found;
end
$$;

-- Stops the making of a key because of the user's data. Returns true if `holds`, to sit in a WHERE.
create or replace function lsm_core.require(holds boolean, message text)
returns boolean
language plpgsql stable
as $$
begin
    if holds is not true then
        raise exception using message = message, errcode = 'LS001';
    end if;
    return true;
end
$$;

-- Makes one key from a dbt model's SELECT, into the table that has its stage's name. A failure is
-- kept in the ledger and raises nothing, so that other studies go on. A new key has no statistics,
-- so the planner's row counts are off by millions in either direction. Only merge joins stay fast
-- whatever it believes.
create or replace function lsm_core.build(of_study text, wanted uuid, model_sql text)
returns void
language plpgsql
set search_path from current
set enable_nestloop = off
set enable_hashjoin = off
set jit = off
set datestyle = 'ISO'
set client_min_messages = warning
as $$
declare
    target regclass;
    names text;
begin
    if not lsm_core.claim(of_study, wanted) then
        return;
    end if;
    perform set_config('lsmdb.key', wanted::text, true);
    target := (select format('lsm_core.%I', stage) from lsm_core.products where key = wanted);
    select string_agg(', ' || quote_ident(attname), '') into names
    from pg_attribute
    where attrelid = target and attnum > 0 and not attisdropped and attname not in ('key', 'run_id');
    begin
        execute format(
            E'insert into %s (key%s) select %L::uuid%2$s from (%4$s\n) as model',
            target, names, wanted, model_sql
        );
    exception when others then
        update lsm_core.products
        set error = sqlerrm, is_input_error = sqlstate = 'LS001'
        where key = wanted;
    end;
end
$$;

-- Drops the keys that neither the study's plan nor any of its runs uses. Their data cascades.
create or replace function lsm_core.clean_up(of_study text)
returns void
language sql
as $$
    select from lsm_core.studies where study = of_study for no key update;
    delete from lsm_core.products
    where key = any(array(
        select key from lsm_core.products where study = of_study and stage <> 'runs'
        except
        select key from lsm_core.plan_of(of_study)
        except
        select parent.value::uuid
        from lsm_core.products as run, jsonb_each_text(run.parents) as parent
        where run.study = of_study and run.stage = 'runs'
    ));
$$;

-- False while a run or a refresh in another session works on the study. If true, none starts until
-- this transaction ends, and rivals that ask the same wait their turn.
create or replace function lsm_core.take_turn(of_study text)
returns boolean
language plpgsql
as $$
begin
    if not pg_try_advisory_xact_lock_shared(hashtextextended('lsmdb study ' || of_study, 0)) then
        return false;
    end if;
    perform from lsm_core.studies where study = of_study for no key update;
    return found;
end
$$;
