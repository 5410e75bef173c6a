ALTER TABLE `keys` ADD `read_prefixes` text;
--> statement-breakpoint
ALTER TABLE `keys` ADD `expires_at` integer;
