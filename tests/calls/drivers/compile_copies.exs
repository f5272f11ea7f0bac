# Compiles each copy of queries in a folder, and prints what fails.
results =
  for {path, number} <- Enum.with_index(Path.wildcard(Path.join(hd(System.argv()), "*.txt"))) do
    try do
      Module.create(:"copy_#{number}", Code.string_to_quoted!(File.read!(path)), file: path)
    rescue
      error -> IO.puts(Exception.message(error)) && nil
    end
  end

IO.puts("#{Enum.count(results, & &1)} compiled")
