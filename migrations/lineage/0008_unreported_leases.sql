CREATE INDEX `leases_unreported` ON `leases` (`consumed_at`) WHERE outcome is null and json_extract(usage, '$.retry') is not null and json_extract(usage, '$.overdue') is null;
