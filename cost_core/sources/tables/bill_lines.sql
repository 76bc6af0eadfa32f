-- From the typed sums of `bill_scan.sql` to bill lines. A row of `bill` is one such sum, with the reason if it is left
-- out. A row of `bill_lines` is a `BillLine`.

CREATE TEMP TABLE bill AS
WITH named AS (
    SELECT
        line,
        lines,
        is_aws,
        source || if(is_unamortized, ' unamortized', '') AS source,
        letters(line_type) AS line_type,
        letters(commitment_status) = 'unused' AS is_unused,
        is_pod,
        has_service,
        coalesce(payer, $account, '') AS payer,
        coalesce(DATE '1970-01-01' + typed.first_day::INTEGER, day_of(started)) AS first_day,
        coalesce(DATE '1970-01-01' + typed.last_day::INTEGER, day_of(ended - 1)) AS last_day,
        period,
        coalesce(account, $account) AS account,
        coalesce(terms.region, $region) AS region,
        CASE
            WHEN NOT is_pod THEN terms.product
            WHEN eks_run NOT NULL OR virtual_cluster NOT NULL OR line_tags.tags IS NULL THEN 'pod'
        END AS product,
        CASE
            WHEN is_pod THEN 'emr-eks'
            WHEN cluster NOT NULL THEN coalesce(terms.service, 'emr')
            ELSE terms.service
        END AS service,
        terms.charge,
        if(is_pod, NULL, terms.meter) AS meter,
        terms.resource,
        terms.run_id,
        cluster,
        virtual_cluster,
        eks_run,
        line_tags.tags,
        cost_sum + (coalesce(cost, 0) + coalesce(spare_cost, 0))::DECIMAL(38, 10) * lines AS cost,
        has_plain_cost OR typed.cost NOT NULL AS has_cost,
        if(has_plain_quantity, quantity_sum, quantity * lines) AS quantity,
        problem
    FROM typed LEFT JOIN terms USING (words) LEFT JOIN line_tags USING (tag_cells)
),

net_months AS (  -- their usage lines are already net of the discounts
    SELECT DISTINCT payer, period, true AS is_net FROM named WHERE source LIKE 'net%' AND charge = 'usage'
),

judged AS (
    SELECT
        named.*,
        CASE
            WHEN is_pod AND product IS NULL THEN 'pods of other workloads'
            WHEN product IS NULL AND NOT has_service THEN 'lines that name no service'
            WHEN product IS NULL OR NOT is_aws THEN 'lines of other services'
            WHEN charge = 'commitment' OR is_unused OR line_type = 'savingsplannegation'
                OR line_type = 'fee' AND product IN ('ec2', 'ebs') THEN 'commitment fees and offsets'
            WHEN charge = 'discount' AND (is_net OR source = 'net') THEN 'discounts that the net cost already has'
            WHEN charge NOT IN ('usage', 'discount') AND product IN ('ec2', 'ebs') THEN 'EC2 credits, refunds and tax'
        END AS left_out
    FROM named
    LEFT JOIN net_months ON named.payer = net_months.payer AND named.period IS NOT DISTINCT FROM net_months.period
)

SELECT
    * REPLACE (
        greatest(first_day, last_day) AS last_day,
        CASE
            WHEN service = 'emr' THEN coalesce(resource, 'cluster/' || cluster)
            WHEN service = 'emr-eks' THEN coalesce(resource, 'virtual-cluster/' || virtual_cluster)
            ELSE resource
        END AS resource,
        if(service = 'emr-eks', coalesce(run_id, eks_run), run_id) AS run_id,
        CASE
            WHEN left_out NOT NULL THEN NULL
            WHEN problem NOT NULL THEN problem
            WHEN first_day IS NULL THEN 'it has no start'
            WHEN NOT has_cost THEN 'it has no cost'
            WHEN tags IS NULL THEN 'its tags are not a JSON object'
            WHEN last_day - first_day NOT BETWEEN -1 AND 1100 THEN 'its end is before its start, or years after it'
            WHEN abs(cost) >= 1e11 THEN 'its cost is too large to be true'
        END AS problem
    ),
    date_trunc('month', coalesce(day_of(period), first_day))::DATE AS month
FROM judged;

CREATE TEMP VIEW bill_lines AS
WITH exact AS (
    SELECT
        payer, first_day, last_day, account, region, product, service, charge, meter, resource, run_id, tags,
        CASE
            -- A Glue job's, crawler's or endpoint's quantity is in DPU-hours, with or without a usage type.
            WHEN (meter NOT NULL OR product = 'glue' AND resource NOT NULL) AND charge = 'usage'
                AND count(quantity) = count(*) THEN round(sum(quantity), 9)
        END AS quantity,
        sum(cost) AS cost
    FROM bill
    WHERE left_out IS NULL
    GROUP BY payer, first_day, last_day, account, region, product, service, charge, meter, resource, run_id, tags
),

running AS (  -- rounding a day's running total keeps the lines' sum at the bill's, however many they are
    SELECT *, sum(cost) OVER (
        PARTITION BY first_day, product, charge
        ORDER BY resource, meter, run_id, account, region, payer, last_day, service, tags
        ROWS UNBOUNDED PRECEDING
    ) AS so_far
    FROM exact
)

SELECT
    * EXCLUDE (cost, so_far),
    (so_far * 1000000)::BIGINT - ((so_far - cost) * 1000000)::BIGINT AS cost_micros
FROM running;
