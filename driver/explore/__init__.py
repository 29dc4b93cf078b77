"""`tilehist explore`: one web page that shows a program at every step of its lowering."""
