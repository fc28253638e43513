mod turbid;
