#compdef imgcheck
case $words[CURRENT-1] in
  --target) compadd -- ${(f)"$(imgcheck targets | awk 'NF && !/^(GPU|instance type) / { print tolower($1) }')"} ;;
  --format) compadd text json junit sarif markdown html ;;
  --fail-on) compadd error warning never ;;
  --probe) compadd off quick full ;;
  explain) compadd -- ${(f)"$(imgcheck explain | cut -d : -f 1)"} ;;
  *)
    compadd -- ${(f)"$(imgcheck --help | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p')"}
    ((CURRENT > 2)) || compadd -- ${(f)"$(imgcheck --help | sed -nE 's/^  imgcheck \[?([a-z]+).*/\1/p')"}
    _files
    ;;
esac
