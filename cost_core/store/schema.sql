-- The store's own tables. Fact tables are made from `cost_core.records`, each with a `file_id` in front.

-- One row: what wrote this generation.
CREATE TABLE store.meta (
    schema_version INTEGER NOT NULL,
    ledger_fingerprint VARCHAR,  -- of the prices, settings and rules that the ledger was built with
    pruned_before DATE,  -- earlier days keep their totals and are never built again
    last_import_id INTEGER NOT NULL DEFAULT 0
);

-- One row for each import or collection.
CREATE TABLE store.imports (
    import_id INTEGER NOT NULL,
    origin VARCHAR NOT NULL,  -- import, collect or demo
    label VARCHAR NOT NULL,
    imported_ms BIGINT NOT NULL,
    all_accounts BOOLEAN NOT NULL,  -- what states no account is for all of them
    in_pruned_days BOOLEAN DEFAULT false  -- their totals drew on it, and `forget` cannot change them
);

-- One row for each batch that landed. Ids rise with time.
CREATE TABLE store.files (
    file_id INTEGER NOT NULL,
    import_id INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    format VARCHAR NOT NULL,
    digest VARCHAR,
    records BIGINT NOT NULL,
    skipped BIGINT NOT NULL,
    rejected BIGINT NOT NULL,
    first_day DATE,
    last_day DATE,
    delivery VARCHAR,
    part VARCHAR,
    siblings VARCHAR[],
    delivered_ms BIGINT
);

-- `runs` has one row for each run. Where an id was seen more than once, `run_snapshots` has every sighting.
ALTER TABLE store.runs ADD COLUMN run_no BIGINT;
CREATE TABLE store.run_snapshots AS SELECT * FROM store.runs;
ALTER TABLE store.runs ADD COLUMN job VARCHAR;
ALTER TABLE store.runs ADD COLUMN until_ms BIGINT;  -- its end, or how far it was seen to get
ALTER TABLE store.runs ADD COLUMN first_day DATE;
ALTER TABLE store.runs ADD COLUMN last_day DATE;

-- One row for each distinct set of things that decide an owner. Teams are not stored, so a rule needs no rebuild.
CREATE TABLE store.workloads (
    workload_id INTEGER,
    fingerprint UBIGINT,
    service VARCHAR,
    kind VARCHAR,  -- a run's kind, or for money with no run: idle, else what the bill says that it was for
    account VARCHAR,
    region VARCHAR,
    cluster VARCHAR,
    resource VARCHAR,
    job VARCHAR,
    queue VARCHAR,
    "user" VARCHAR,
    workflow VARCHAR,
    own_tags MAP(VARCHAR, VARCHAR),  -- the run's over its job's
    parent_tags MAP(VARCHAR, VARCHAR)  -- the cluster's or application's
);

-- One row for each pool: a day's money for one cluster, Glue job, meter or Serverless application, on one basis.
-- Columns that end in `_vcore` hold the same figure under the vcore weight.
CREATE TABLE store.pools (
    pool_id BIGINT,
    day DATE,
    service VARCHAR,
    cluster VARCHAR,
    resource VARCHAR,
    meter VARCHAR,  -- `cluster` for a cluster's day
    billed BOOLEAN,
    detail TINYINT,  -- of the bill that it came from
    cost_micros BIGINT,
    used_micros BIGINT,
    idle_micros BIGINT,
    used_micros_vcore BIGINT,
    idle_micros_vcore BIGINT,
    unmatched_micros BIGINT,
    billed_quantity DOUBLE,
    weight VARCHAR,  -- memory, vcore, or cost where runs count by their own price
    weight_vcore VARCHAR,
    held DOUBLE,  -- all its runs' weight; for `cost`, in billionths of a dollar
    held_vcore DOUBLE,
    capacity DOUBLE,
    capacity_vcore DOUBLE,
    ec2_micros BIGINT,
    ebs_micros BIGINT,
    fee_micros BIGINT,
    estimate_micros BIGINT,
    found_by VARCHAR  -- how a cluster's bill lines found it: id, tag, total (one line for everything) or fee
);

-- One row for each run, day and pool, and one each for a pool's idle and unmatched money. Sorted by day.
CREATE TABLE store.charges (
    day DATE,
    workload_id INTEGER,
    pool_id BIGINT,
    run_no BIGINT,
    status VARCHAR,
    billed BOOLEAN,
    runs INTEGER,  -- 1 on one row of a run's first day
    unknown INTEGER,  -- 1 when a price or a usage figure is missing
    mirror BOOLEAN,  -- a pool's idle money that its runs also carry; a policy counts one or the other
    quantity DOUBLE,  -- hours of the meter, or the run's weight on a cluster
    quantity_vcore DOUBLE,
    rate_usd DOUBLE,
    assumed VARCHAR,
    used_micros BIGINT,
    idle_micros BIGINT,
    used_micros_vcore BIGINT,
    idle_micros_vcore BIGINT,
    unmatched_micros BIGINT,
    -- On one row of each run and day, what explains a change in cost. Pruned days have none.
    run_part DOUBLE,  -- the part of the run's time that is in this day; one of over a day counts on its first alone
    seconds DOUBLE,  -- of its runtime
    capacity DOUBLE  -- size times time, where `quantity` is not that
);

-- One row for each day and service of the bills that count.
CREATE TABLE store.bill_days (day DATE, service VARCHAR, usage_micros BIGINT, excluded_micros BIGINT);

-- One row for each bill file that counts, and for an export, for each payer and month that it counts for.
CREATE TABLE store.bill_views (file_id INTEGER, payer VARCHAR, month DATE, view VARCHAR);
