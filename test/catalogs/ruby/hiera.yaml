version: 5
hierarchy:
  - name: by key
    lookup_key: shop::by_key
    uris: ['first://%{facts.kernel}', 'second://b']
    options:
      family: '%{facts.os.family}'
  - name: whole file
    data_hash: shop::settings
    paths: [none.conf, shop.conf]
  - name: dug
    data_dig: shop::dig_data
  - name: in the Puppet language
    lookup_key: shop::plain
