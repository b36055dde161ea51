define shop::port {
  notify { "title ${title}": message => [$title, $name] }
}
