-- All that lsmdb needs a superuser for. Run it once with psql, with LSMDB_PASSWORD set.
\set ON_ERROR_STOP on
\getenv password LSMDB_PASSWORD

-- The statement that sets the password stays out of the server's log.
set log_statement = 'none';
set log_min_error_statement = 'panic';
create role lsmdb login password :'password';
create database lsmdb owner lsmdb;

\connect lsmdb
create extension postgis_raster cascade;
