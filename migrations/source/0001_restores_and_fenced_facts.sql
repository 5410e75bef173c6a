ALTER TABLE `stream` ADD `restore_id` text;
