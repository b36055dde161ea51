# The last argument of a Hiera back end. Its cache may hold any Ruby object, so it stays on this side.
module Puppet
  class LookupContext
    include Drover::Handle
    CACHES = Hash.new { |caches, name| caches[name] = {} }
    FILES = {}

    %i[not_found interpolate environment_name module_name].each do |name|
      define_method(name) { |*args| Drover::Scope.top.call_function(name, [self, *args]) }
    end

    def explain = nil
    def cache(key, value) = CACHES[to_s][key] = value
    def cache_all(entries) = CACHES[to_s].merge!(entries).then { nil }
    def cache_has_key(key) = CACHES[to_s].key?(key)
    def cached_value(key) = CACHES[to_s][key]
    def cached_entries(&block) = block ? CACHES[to_s].dup.each_pair(&block).then { nil } : CACHES[to_s].to_a

    def cached_file_data(path)
      FILES.fetch(path) { FILES[path] = block_given? ? yield(File.read(path)) : File.read(path) }
    end
  end
end
