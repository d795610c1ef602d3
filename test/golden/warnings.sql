SELECT name, value FROM stats WHERE value AND severity != 'info';
