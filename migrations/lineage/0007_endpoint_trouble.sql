ALTER TABLE `endpoints` ADD `trouble` text;
