ALTER TABLE `stream` ADD `used_at` integer;
